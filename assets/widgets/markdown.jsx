// The one way that a model's text is drawn. HTML stays text, and an image that is not our own chart becomes a link.
import { memo } from "react";
import ReactMarkdown from "react-markdown";
import breaks from "remark-breaks";
import chinese from "remark-cjk-friendly";
import gfm from "remark-gfm";
import { t } from "./texts.js";

// 「1~2 天或 3~4 天」 is no strikethrough.
const PLUGINS = [[gfm, { singleTilde: false }], chinese, breaks];

const Outward = ({ href, children }) =>
  href ? (
    <a href={href} target={href.startsWith("#") ? undefined : "_blank"} rel="noopener noreferrer nofollow">
      {children}
    </a>
  ) : (
    children
  );

const COMPONENTS = {
  a: Outward,
  img: ({ src, alt }) =>
    /^\/files\/fil_\w+$/.test(src) ? (
      <img src={`/api/v1${src}`} alt={alt} className="picture" />
    ) : (
      <Outward href={src}>{t("message.image", { alt: alt || src })}</Outward>
    ),
  table: ({ children }) => (
    <div className="scrolls" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
};

export const Markdown = memo(({ text }) => (
  <div className="markdown">
    <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
      {text}
    </ReactMarkdown>
  </div>
));

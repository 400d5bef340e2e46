const IME_KEY_CODE = 229; // Safari ends a composition before the key's event, so `isComposing` is false there

/** An Enter that is meant to finish, and not to choose a Chinese word or to begin a line. */
export const isEnter = (event) => event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing && event.keyCode !== IME_KEY_CODE;

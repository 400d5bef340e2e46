import reflex as rx

from cowork_app.hosting.plugin import CoworkPlugin

config = rx.Config(
    app_name="cowork_app",
    app_module_import="cowork_app.app",
    backend_host="127.0.0.1",
    cors_allowed_origins=(),
    state_manager_mode=rx.constants.StateManagerMode.MEMORY,
    telemetry_enabled=False,
    show_built_with_reflex=False,
    plugins=[CoworkPlugin()],
    disable_plugins=[rx.plugins.SitemapPlugin],
)

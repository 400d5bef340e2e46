"""Settings, storage, jobs, events and texts: what every feature stands on."""

"""Pictures that tools make, which can be shared and shown in pages."""

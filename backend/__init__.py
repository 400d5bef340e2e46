"""Everything that Cowork does, apart from its pages."""

"""Tools of other systems, through the Model Context Protocol."""

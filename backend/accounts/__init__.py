"""People, their sign-ins and their projects."""

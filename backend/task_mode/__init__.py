"""Task mode: a coordinator plans in the background and hands the work to subtasks."""

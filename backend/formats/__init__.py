"""Reading and writing the files that people exchange. It knows no database, and runs in a process of its own."""

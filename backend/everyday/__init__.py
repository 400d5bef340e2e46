"""The tools that both agents and workflows work with."""

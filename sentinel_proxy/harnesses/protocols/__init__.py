"""How agents without tool calling find actions in a reply. Each protocol reads a reply as its agent does."""

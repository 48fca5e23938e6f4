"""Between users' lines and an engine: sentences, protected spans, and choosing a hypothesis."""

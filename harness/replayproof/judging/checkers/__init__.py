"""The checkers, by what they judge: an app, a deploy or LangGraph's runtime."""

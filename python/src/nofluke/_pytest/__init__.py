"""The pytest plugin. Pytest loads `plugin` in every project, and the rest only where there is a suite."""

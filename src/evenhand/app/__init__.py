"""The page that ``evenhand app`` serves on the analyst's own machine."""

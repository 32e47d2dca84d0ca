"""Models in forms that run without Evenhand."""

import os

# Without this, which scipy reads as it is imported, scikit-learn skips one of its checks.
os.environ["SCIPY_ARRAY_API"] = "1"

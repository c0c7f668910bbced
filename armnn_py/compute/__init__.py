"""The kernel language, its two emitters and the kernels. It knows shapes and numbers, and nothing of graphs.

Nothing here is public: kernels change whenever a faster one is found.
"""

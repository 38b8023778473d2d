"""What t-SNE and UMAP share: the neighbour graph, its start, and the solver that lays it out."""

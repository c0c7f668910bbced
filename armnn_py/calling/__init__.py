"""What happens round a run: inputs, outputs, states and working memory. It imports no graph or backend."""

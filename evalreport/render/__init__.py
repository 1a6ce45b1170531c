"""Results to formatted sections, once; then to figures, HTML, Markdown and the terminal. Nothing is computed."""

"""Photos from the paper's lists, AntWeb, GBIF and Darwin Core Archives, through one downloader."""

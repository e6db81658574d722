"""The catalogues of app platforms. Each message is replaced where it stands in the file's text."""

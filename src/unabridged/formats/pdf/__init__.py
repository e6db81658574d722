"""PDF, which is read in reading order and translated into DOCX or Markdown."""

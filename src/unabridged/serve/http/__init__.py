"""What any HTTP service needs: access, limits, errors, uploads and downloads."""

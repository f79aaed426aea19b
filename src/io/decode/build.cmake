# The program that decodes DICOM, TIFF, WebP, BMP and GIF apart from the library's caller.

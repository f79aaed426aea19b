/* How calls fail. The library never prints, exits or aborts on input. */
#ifndef PITH_STATUS_H
#define PITH_STATUS_H

#define PITH_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    PITH_OK = 0,
    PITH_BAD_OPTION,  /* an argument is out of range, or contradicts another */
    PITH_BAD_INPUT,   /* a file, data set or checkpoint is not what it must be */
    PITH_IO_ERROR,    /* a read, write or download failed */
    PITH_NO_MEMORY,   /* on the host or on the device */
    PITH_UNSUPPORTED, /* this build or machine cannot do it */
    PITH_DIVERGED,    /* the loss or a gradient stopped being finite */
    PITH_CANCELLED,   /* the progress callback returned false */
} pith_status;

/* One line on the calling thread's latest failure: the file or option, the cause and the way out.
 * Valid until that thread's next call into the library. */
PITH_API const char *pith_error_message(void);

/* The library's version, as "major.minor.patch". */
PITH_API const char *pith_version(void);

#ifdef __cplusplus
}
#endif
#endif

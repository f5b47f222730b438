# Programs and their tests compare these messages, so they are worded as on Debian.
s/"Illegal byte sequence"/"Invalid or incomplete multibyte or wide character"/
s/"Domain error"/"Numerical argument out of domain"/
s/"Result not representable"/"Numerical result out of range"/
s/"Not a tty"/"Inappropriate ioctl for device"/
s/"Value too large for data type"/"Value too large for defined data type"/
s/"Out of memory"/"Cannot allocate memory"/
s/"Resource busy"/"Device or resource busy"/
s/"Invalid seek"/"Illegal seek"/
s/"Cross-device link"/"Invalid cross-device link"/
s/"Operation timed out"/"Connection timed out"/
s/"Host is unreachable"/"No route to host"/
s/"Address in use"/"Address already in use"/
s/"I\/O error"/"Input\/output error"/
s/"Symbolic link loop"/"Too many levels of symbolic links"/
s/"Filename too long"/"File name too long"/
s/"No file descriptors available"/"Too many open files"/
s/"No child process"/"No child processes"/
s/"Resource deadlock would occur"/"Resource deadlock avoided"/
s/"Not a socket"/"Socket operation on non-socket"/
s/"Message too large"/"Message too long"/
s/"Not supported"/"Operation not supported"/
s/"Address not available"/"Cannot assign requested address"/
s/"Network unreachable"/"Network is unreachable"/
s/"Connection aborted"/"Software caused connection abort"/
s/"Socket is connected"/"Transport endpoint is already connected"/
s/"Socket not connected"/"Transport endpoint is not connected"/
s/"Operation in progress"/"Operation now in progress"/
s/"Quota exceeded"/"Disk quota exceeded"/
s/"Name does not resolve\\0"/"Name or service not known\\0"/
s/"Try again\\0"/"Temporary failure in name resolution\\0"/
s/"Arithmetic exception\\0"/"Floating point exception\\0"/

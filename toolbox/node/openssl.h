/* The functions of OpenSSL that JavaScript calls, in the form of system.c's list. */
#pragma once
#include <openssl/evp.h>

#define OPENSSL_FUNCTIONS(VALUE, VOID) VALUE(EVP_MD_CTX_new, 0)

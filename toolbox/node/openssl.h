/* The functions of OpenSSL that JavaScript calls, in the form of system.c's list. C never calls back into JavaScript. */
#pragma once
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/param_build.h>
#include <openssl/pkcs12.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <string.h>

static void print_digest(const EVP_MD *digest, const char *name, const char *target, void *out) { BIO_printf(out, "%s ", name); }
static void print_cipher(const EVP_CIPHER *cipher, const char *name, const char *target, void *out) { BIO_printf(out, "%s ", name); }
static void list_digests(BIO *out) { EVP_MD_do_all_sorted(print_digest, out); }
static void list_ciphers(BIO *out) { EVP_CIPHER_do_all_sorted(print_cipher, out); }

struct password {
  const char *text;
  int size;
};

static int give_password(char *out, int room, int is_writing, void *data) {
  const struct password *password = data;
  if (!password || password->size > room) return -1;
  memcpy(out, password->text, password->size);
  return password->size;
}

static pem_password_cb *password_callback(void) { return give_password; }

/* What a connection's callbacks share with bindings/tls_wrap.js. */
struct connection {
  int is_hello_answered;
  const unsigned char *protocol;
  int protocol_size; /* negative to refuse all that the client offers */
  SSL_SESSION *new_session;
};

static int pause_at_hello(SSL *ssl, int *alert, void *unused) {
  const struct connection *connection = SSL_get_app_data(ssl);
  return connection->is_hello_answered ? SSL_CLIENT_HELLO_SUCCESS : SSL_CLIENT_HELLO_RETRY;
}

static int select_protocol(SSL *ssl, const unsigned char **out, unsigned char *size, const unsigned char *offer, unsigned n, void *data) {
  const struct connection *connection = SSL_get_app_data(ssl);
  if (connection->protocol_size <= 0) return connection->protocol_size ? SSL_TLSEXT_ERR_ALERT_FATAL : SSL_TLSEXT_ERR_NOACK;
  *out = connection->protocol;
  *size = connection->protocol_size;
  return SSL_TLSEXT_ERR_OK;
}

static int keep_session(SSL *ssl, SSL_SESSION *session) {
  struct connection *connection = SSL_get_app_data(ssl);
  SSL_SESSION_free(connection->new_session);
  connection->new_session = session;
  return 1;
}

static SSL_CTX *new_tls_context(void) {
  SSL_CTX *context = SSL_CTX_new(TLS_method());
  if (!context) return NULL;
  SSL_CTX_set_client_hello_cb(context, pause_at_hello, NULL);
  SSL_CTX_set_alpn_select_cb(context, select_protocol, NULL);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL);
  SSL_CTX_sess_set_new_cb(context, keep_session);
  return context;
}

/* The handshake goes on whatever the certificate is. Node's library asks for the verdict, before any data passes. */
static int defer_verdict(int is_valid, X509_STORE_CTX *store) { return 1; }
static void set_verify_mode(SSL *ssl, int mode) { SSL_set_verify(ssl, mode, defer_verdict); }

#define OPENSSL_FUNCTIONS(VALUE, VOID) \
  VOID(ERR_clear_error, 0) VOID(ERR_error_string_n, 3) VALUE(ERR_get_error, 0) VALUE(ERR_lib_error_string, 1) VALUE(ERR_peek_error, 0) \
  VALUE(ERR_peek_last_error, 0) VALUE(ERR_reason_error_string, 1) VALUE(BIO_ctrl_pending, 1) VALUE(BIO_free, 1) VALUE(BIO_new, 1) \
  VALUE(BIO_read, 3) VALUE(BIO_s_mem, 0) VALUE(BIO_write, 3) VALUE(CRYPTO_memcmp, 3) VALUE(OBJ_nid2ln, 1) VALUE(OBJ_nid2sn, 1) \
  VALUE(OBJ_obj2nid, 1) VALUE(OBJ_obj2txt, 4) VALUE(OBJ_sn2nid, 1) VOID(OPENSSL_sk_free, 1) VALUE(OPENSSL_sk_num, 1) \
  VALUE(OPENSSL_sk_value, 2) VOID(list_ciphers, 1) VOID(list_digests, 1) VALUE(password_callback, 0) \
  \
  VALUE(BN_bin2bn, 3) VALUE(BN_bn2binpad, 3) VALUE(BN_check_prime, 3) VOID(BN_clear_free, 1) VALUE(BN_cmp, 2) \
  VALUE(BN_generate_prime_ex, 6) VALUE(BN_new, 0) VALUE(BN_num_bits, 1) \
  \
  VALUE(EVP_DigestFinalXOF, 3) VALUE(EVP_DigestFinal_ex, 3) VALUE(EVP_DigestInit_ex, 3) VALUE(EVP_DigestUpdate, 3) \
  VALUE(EVP_MD_CTX_copy_ex, 2) VOID(EVP_MD_CTX_free, 1) VALUE(EVP_MD_CTX_new, 0) VALUE(EVP_MD_fetch, 3) VALUE(EVP_MD_get0_name, 1) \
  VALUE(EVP_MD_get_size, 1) VALUE(EVP_MD_get_type, 1) VALUE(EVP_MD_xof, 1) VALUE(EVP_get_digestbyname, 1) VOID(HMAC_CTX_free, 1) \
  VALUE(HMAC_CTX_new, 0) VALUE(HMAC_Final, 3) VALUE(HMAC_Init_ex, 5) VALUE(HMAC_Update, 3) VALUE(EVP_PBE_scrypt, 10) \
  VALUE(PKCS5_PBKDF2_HMAC, 8) \
  \
  VALUE(EVP_CIPHER_CTX_ctrl, 4) VOID(EVP_CIPHER_CTX_free, 1) VALUE(EVP_CIPHER_CTX_new, 0) VALUE(EVP_CIPHER_CTX_set_padding, 2) \
  VALUE(EVP_CIPHER_fetch, 3) VALUE(EVP_CIPHER_get0_name, 1) VALUE(EVP_CIPHER_get_block_size, 1) VALUE(EVP_CIPHER_get_iv_length, 1) \
  VALUE(EVP_CIPHER_get_key_length, 1) VALUE(EVP_CIPHER_get_mode, 1) VALUE(EVP_CIPHER_get_nid, 1) VALUE(EVP_CipherFinal_ex, 3) \
  VALUE(EVP_CipherInit_ex, 6) VALUE(EVP_CipherUpdate, 5) VALUE(EVP_get_cipherbyname, 1) \
  \
  VALUE(EVP_PKEY_CTX_ctrl_str, 3) VOID(EVP_PKEY_CTX_free, 1) VALUE(EVP_PKEY_CTX_new, 2) VALUE(EVP_PKEY_CTX_new_from_name, 3) \
  VALUE(EVP_PKEY_CTX_set_rsa_padding, 2) VALUE(EVP_PKEY_CTX_set_rsa_pss_saltlen, 2) VALUE(EVP_PKEY_CTX_set_signature_md, 2) \
  VALUE(EVP_PKEY_check, 1) VALUE(EVP_PKEY_decrypt, 5) VALUE(EVP_PKEY_decrypt_init, 1) VALUE(EVP_PKEY_derive, 3) \
  VALUE(EVP_PKEY_derive_init, 1) VALUE(EVP_PKEY_derive_set_peer, 2) VALUE(EVP_PKEY_dup, 1) VALUE(EVP_PKEY_encrypt, 5) \
  VALUE(EVP_PKEY_encrypt_init, 1) VALUE(EVP_PKEY_eq, 2) VOID(EVP_PKEY_free, 1) VALUE(EVP_PKEY_fromdata, 4) \
  VALUE(EVP_PKEY_fromdata_init, 1) VALUE(EVP_PKEY_get_base_id, 1) VALUE(EVP_PKEY_get_bits, 1) VALUE(EVP_PKEY_get_bn_param, 3) \
  VALUE(EVP_PKEY_get_int_param, 3) VALUE(EVP_PKEY_get_octet_string_param, 5) VALUE(EVP_PKEY_get_size, 1) \
  VALUE(EVP_PKEY_get_utf8_string_param, 5) VALUE(EVP_PKEY_keygen, 2) VALUE(EVP_PKEY_keygen_init, 1) \
  VALUE(EVP_PKEY_new_raw_private_key_ex, 5) VALUE(EVP_PKEY_new_raw_public_key_ex, 5) VALUE(EVP_PKEY_public_check_quick, 1) \
  VALUE(EVP_PKEY_set_utf8_string_param, 3) VALUE(EVP_PKEY_sign, 5) VALUE(EVP_PKEY_sign_init, 1) VALUE(EVP_PKEY_verify, 5) \
  VALUE(EVP_PKEY_verify_init, 1) VALUE(EVP_PKEY_verify_recover, 5) VALUE(EVP_PKEY_verify_recover_init, 1) VALUE(EVP_DigestSign, 5) \
  VALUE(EVP_DigestSignInit, 5) VALUE(EVP_DigestVerify, 5) VALUE(EVP_DigestVerifyInit, 5) VOID(OSSL_PARAM_BLD_free, 1) \
  VALUE(OSSL_PARAM_BLD_new, 0) VALUE(OSSL_PARAM_BLD_push_BN, 3) VALUE(OSSL_PARAM_BLD_push_octet_string, 4) \
  VALUE(OSSL_PARAM_BLD_push_utf8_string, 4) VALUE(OSSL_PARAM_BLD_to_param, 1) VOID(OSSL_PARAM_free, 1) \
  \
  VALUE(PEM_read_bio_PrivateKey, 4) VALUE(PEM_write_bio, 5) VALUE(PEM_write_bio_PKCS8PrivateKey, 7) VALUE(PEM_write_bio_PUBKEY, 2) \
  VALUE(PEM_write_bio_PrivateKey_traditional, 7) VALUE(d2i_PKCS8PrivateKey_bio, 4) VALUE(d2i_PUBKEY_bio, 2) \
  VALUE(d2i_AutoPrivateKey, 3) VALUE(d2i_PublicKey, 4) VALUE(i2d_PKCS8PrivateKey_bio, 7) VALUE(i2d_PUBKEY_bio, 2) \
  VALUE(i2d_PrivateKey_bio, 2) VALUE(i2d_PublicKey, 2) \
  \
  VALUE(ECDH_compute_key, 5) VOID(ECDSA_SIG_free, 1) VALUE(ECDSA_SIG_get0_r, 1) VALUE(ECDSA_SIG_get0_s, 1) VALUE(ECDSA_SIG_new, 0) \
  VALUE(ECDSA_SIG_set0, 3) VALUE(EC_GROUP_get0_order, 1) VALUE(EC_GROUP_get_degree, 1) VALUE(EC_KEY_check_key, 1) VOID(EC_KEY_free, 1) \
  VALUE(EC_KEY_generate_key, 1) VALUE(EC_KEY_get0_group, 1) VALUE(EC_KEY_get0_private_key, 1) VALUE(EC_KEY_get0_public_key, 1) \
  VALUE(EC_KEY_new_by_curve_name, 1) VALUE(EC_KEY_set_private_key, 2) VALUE(EC_KEY_set_public_key, 2) VOID(EC_POINT_free, 1) \
  VALUE(EC_POINT_mul, 6) VALUE(EC_POINT_new, 1) VALUE(EC_POINT_oct2point, 5) VALUE(EC_POINT_point2oct, 6) VALUE(EC_curve_nid2nist, 1) \
  VALUE(EC_curve_nist2nid, 1) VALUE(EC_get_builtin_curves, 2) VALUE(d2i_ECDSA_SIG, 3) VALUE(i2d_ECDSA_SIG, 2) \
  \
  VALUE(ASN1_STRING_get0_data, 1) VALUE(ASN1_STRING_length, 1) VALUE(ASN1_STRING_print_ex, 3) VALUE(ASN1_TIME_print, 2) \
  VOID(AUTHORITY_INFO_ACCESS_free, 1) VOID(EXTENDED_KEY_USAGE_free, 1) VOID(GENERAL_NAMES_free, 1) VALUE(GENERAL_NAME_print, 2) \
  VALUE(PEM_read_bio_X509_AUX, 4) VALUE(PEM_read_bio_X509_CRL, 4) VALUE(PEM_write_bio_X509, 2) VOID(PKCS12_free, 1) \
  VALUE(PKCS12_parse, 5) VOID(X509_CRL_free, 1) VALUE(X509_NAME_ENTRY_get_data, 1) VALUE(X509_NAME_ENTRY_get_object, 1) \
  VALUE(X509_NAME_entry_count, 1) VALUE(X509_NAME_get_entry, 2) VALUE(X509_NAME_print_ex, 4) VALUE(X509_STORE_add_cert, 2) \
  VALUE(X509_STORE_add_crl, 2) VALUE(X509_STORE_set_flags, 2) VALUE(X509_check_ca, 1) VALUE(X509_check_email, 4) \
  VALUE(X509_check_host, 5) VALUE(X509_check_ip_asc, 3) VALUE(X509_check_issued, 2) VALUE(X509_check_private_key, 2) VOID(X509_free, 1) \
  VALUE(X509_get0_notAfter, 1) VALUE(X509_get0_notBefore, 1) VALUE(X509_get0_serialNumber, 1) VALUE(X509_get_ext_d2i, 4) \
  VALUE(X509_get_issuer_name, 1) VALUE(X509_get_pubkey, 1) VALUE(X509_get_subject_name, 1) VALUE(X509_up_ref, 1) VALUE(X509_verify, 2) \
  VALUE(d2i_PKCS12_bio, 2) VALUE(d2i_X509_bio, 2) VALUE(i2d_X509_bio, 2) \
  \
  VALUE(SSL_CTX_add1_chain_cert, 2) VALUE(SSL_CTX_add_client_CA, 2) VALUE(SSL_CTX_clear_chain_certs, 1) VOID(SSL_CTX_free, 1) \
  VALUE(SSL_CTX_get_cert_store, 1) VALUE(SSL_CTX_get_ciphers, 1) VALUE(SSL_CTX_get_max_proto_version, 1) \
  VALUE(SSL_CTX_get_min_proto_version, 1) VALUE(SSL_CTX_set1_groups_list, 2) VALUE(SSL_CTX_set1_sigalgs_list, 2) \
  VALUE(SSL_CTX_set_cipher_list, 2) VALUE(SSL_CTX_set_ciphersuites, 2) VALUE(SSL_CTX_set_dh_auto, 2) \
  VALUE(SSL_CTX_set_max_proto_version, 2) VALUE(SSL_CTX_set_min_proto_version, 2) VALUE(SSL_CTX_set_options, 2) \
  VALUE(SSL_CTX_set_session_id_context, 3) VALUE(SSL_CTX_set_timeout, 2) VALUE(SSL_CTX_get_security_level, 1) \
  VALUE(SSL_CTX_use_PrivateKey, 2) VALUE(SSL_CTX_use_certificate, 2) VALUE(new_tls_context, 0) \
  \
  VALUE(SSL_CIPHER_get_name, 1) VALUE(SSL_CIPHER_get_version, 1) VALUE(SSL_CIPHER_standard_name, 1) VOID(SSL_SESSION_free, 1) \
  VALUE(SSL_client_hello_get0_ext, 4) VALUE(SSL_do_handshake, 1) VALUE(SSL_export_keying_material, 8) VOID(SSL_free, 1) \
  VOID(SSL_get0_alpn_selected, 3) VALUE(SSL_get0_peer_certificate, 1) VALUE(SSL_get0_verified_chain, 1) VALUE(SSL_get_certificate, 1) \
  VALUE(SSL_get_current_cipher, 1) VALUE(SSL_get_error, 2) VALUE(SSL_get_finished, 3) VALUE(SSL_get_peer_finished, 3) \
  VALUE(SSL_get_peer_tmp_key, 2) VALUE(SSL_get_session, 1) VALUE(SSL_is_server, 1) VALUE(SSL_get_verify_result, 1) \
  VALUE(SSL_get_version, 1) VALUE(SSL_new, 1) VALUE(SSL_read, 3) VALUE(SSL_session_reused, 1) VALUE(SSL_set_SSL_CTX, 2) \
  VOID(SSL_set_accept_state, 1) VALUE(SSL_set_alpn_protos, 3) VALUE(SSL_set_app_data, 2) VOID(SSL_set_bio, 3) \
  VOID(SSL_set_connect_state, 1) VALUE(SSL_set_max_send_fragment, 2) VALUE(SSL_set_session, 2) VALUE(SSL_set_tlsext_host_name, 2) \
  VALUE(SSL_shutdown, 1) VALUE(SSL_write, 3) VALUE(X509_verify_cert_error_string, 1) VALUE(d2i_SSL_SESSION, 3) \
  VALUE(i2d_SSL_SESSION, 2) VOID(set_verify_mode, 2)

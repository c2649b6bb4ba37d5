layer(records records USES ports codec lifecycle monitoring alerts PRIVATE crypto)
# OpenSSL's plain SHA-256 functions work without loading its providers, which would slow every start.
target_compile_definitions(records PRIVATE OPENSSL_API_COMPAT=0x10100000L)
layer(rocks rocks USES posix logging PRIVATE rocksdb)
layer(logs logs USES posix HIDES link)
layer(backup backup USES rocks records HIDES formats)

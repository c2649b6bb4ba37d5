layer(records records USES ports codec PRIVATE crypto)
# The plain SHA-256 functions link without the rest of OpenSSL, which would slow every start.
target_compile_definitions(records PRIVATE OPENSSL_API_COMPAT=0x10100000L)
layer(rocks rocks USES posix logging PRIVATE rocksdb)
layer(logs logs USES posix)

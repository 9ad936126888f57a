# The plug-in that downloads pretrained weights. HTTP=0 leaves it out; folders and the cache still work.
HTTP ?= 1
$(eval $(call plugin,http,HTTP,libcurl libcrypto,libcurl4-openssl-dev libssl-dev ca-certificates,data/hub/http))

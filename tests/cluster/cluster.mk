# Stand-in drivers, which let the tests meet cards that the machine does not have.

STANDIN := $(BUILD)/tests/standin
STANDIN_CARDS := tests/cluster/standin/cards.c tests/cluster/standin/cards.h
STANDIN_OPENCL := tests/cluster/standin/device_info.c tests/cluster/standin/device_info.h
BUILD_STANDIN = $(call say,CC,$<) $(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(OPENCL_CFLAGS) \
	$(PROJECT_CFLAGS) $(CFLAGS) -shared -fPIC $(filter %.c,$^) -ldl -o $@

$(STANDIN)/libcuda.so.1: tests/cluster/standin/cuda.c $(STANDIN_CARDS)
	$(BUILD_STANDIN)

$(STANDIN)/libnvidia-ml.so.1: tests/cluster/standin/nvml.c $(STANDIN_CARDS)
	$(BUILD_STANDIN)

$(STANDIN)/libstandin-%.so: tests/cluster/standin/%.c $(STANDIN_CARDS) $(STANDIN_OPENCL)
	$(BUILD_STANDIN)

.PHONY: standins
standins: $(STANDIN)/libcuda.so.1 $(STANDIN)/libnvidia-ml.so.1 \
	$(if $(HAVE_OPENCL),$(patsubst %,$(STANDIN)/libstandin-%.so,opencl disguise cache_race))
TEST_PROGRAMS += standins

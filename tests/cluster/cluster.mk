# Stand-in drivers, which let `gpucampaign devices` meet cards that the machine does not have.

STANDIN := $(BUILD)/tests/standin
STANDIN_CARDS := tests/cluster/standin/cards.c tests/cluster/standin/cards.h
BUILD_STANDIN = $(call say,CC,$<) $(CC) $(PROJECT_CPPFLAGS) $(OPENCL_CFLAGS) $(PROJECT_CFLAGS) \
	$(CFLAGS) -shared -fPIC $(filter %.c,$^) -o $@

$(STANDIN)/libcuda.so.1: tests/cluster/standin/cuda.c $(STANDIN_CARDS)
	$(BUILD_STANDIN)

$(STANDIN)/libstandin-opencl.so: tests/cluster/standin/opencl.c $(STANDIN_CARDS)
	$(BUILD_STANDIN)

TEST_PROGRAMS += $(STANDIN)/libcuda.so.1 $(if $(HAVE_OPENCL),$(STANDIN)/libstandin-opencl.so)

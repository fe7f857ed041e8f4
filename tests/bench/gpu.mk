# The independent witness of tests/bench/timing.py, built with the first toolkit.
ifneq ($(CUDA_WORKERS),)
WITNESS_WORKER := $(firstword $(CUDA_WORKERS))
BENCH_PROGRAMS += $(BUILD)/cupti-witness
$(BUILD)/cupti-witness: tests/bench/cupti_witness.cu $(BUILD)/obj/$(WITNESS_WORKER)/portable.o
	$(call say,NVCC,$<) $($(WITNESS_WORKER)_NVCC) $^ $(addprefix -L,$($(WITNESS_WORKER)_FOLDERS)) -lcupti -o $@
endif

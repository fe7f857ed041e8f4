$(BUILD)/bench/gather: $(call objects_of,tests/bench/gather.c) $(CAMPAIGN_ARCHIVES)
	$(call say,LINK,$@) $(MPICC) $(LINK_FLAGS) $^ $(CAMPAIGN_LIBS) -o $@

BENCH_PROGRAMS += $(BUILD)/bench/gather

TEST_PROGRAMS += $(BUILD)/tests/synthetic-campaign $(BUILD)/tests/faulty-disk.so

$(BUILD)/tests/synthetic-campaign: $(BUILD)/obj/tests/store/synthetic_campaign.c.o $(CAMPAIGN_ARCHIVES)
	$(call say,LINK,$@) $(MPICC) $(LINK_FLAGS) $^ $(CAMPAIGN_LIBS) -o $@

$(BUILD)/tests/faulty-disk.so: tests/store/faulty_disk.c
	$(call say,CC,$<) $(CC) $(PROJECT_CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -shared -fPIC $< -ldl -o $@

# `make help` lists the targets and the settings.

BUILD ?= build

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

include mk/config.mk
include mk/host.mk
include mk/workers.mk
include mk/test.mk

.PHONY: all clean
all: $(BUILD)/gpucampaign workers ## Build gpucampaign and every worker whose toolkit is found

clean: ## Remove the build folder
	rm -rf $(BUILD)

# Installing, and the source archive.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^\#define GPUCAMPAIGN_VERSION "\(.*\)"/\1/p' common/records.h)
ROOT := $(DESTDIR)$(PREFIX)

.PHONY: install dist
install: all ## Install under PREFIX (and DESTDIR); the tree may be moved afterwards
	install -D -t '$(ROOT)/bin' $(BUILD)/gpucampaign
	install -D -t '$(ROOT)/libexec/gpucampaign' $(WORKERS)
	install -D -m 644 -t '$(ROOT)/include' kernels/gpucampaign_kernel.h
	install -D -m 644 -t '$(ROOT)/share/gpucampaign/jobs' jobs/*.toml jobs/*.sbatch
	install -D -m 644 -t '$(ROOT)/share/gpucampaign/jobs/own' jobs/own/*
	install -D -m 644 -t '$(ROOT)/share/doc/gpucampaign' README.md
	install -D -m 644 -t '$(ROOT)/share/doc/gpucampaign/docs' docs/*.md
	install -D -m 644 -t '$(ROOT)/share/doc/gpucampaign/docs/images' docs/images/*
	install -D -m 644 -t '$(ROOT)/share/man/man1' docs/gpucampaign.1
	install -D -m 644 scripts/completion.bash '$(ROOT)/share/bash-completion/completions/gpucampaign'
	install -D -m 644 scripts/modulefile '$(ROOT)/share/modulefiles/gpucampaign/$(VERSION)'

dist: ## Pack the committed source as build/gpucampaign-VERSION.tar.gz
	@mkdir -p $(BUILD)
	git archive --prefix=gpucampaign-$(VERSION)/ -o $(BUILD)/gpucampaign-$(VERSION).tar.gz HEAD

# What the provider reads about each card. The order of the PCI addresses is not that of the names, as on real hosts.
$(EFA_SYSFS)/class/infiniband_verbs/abi_version: efa/sysfs.mk
	mkdir -p $(@D) $(EFA_SYSFS)/drivers/efa
	for card in 0:10 1:30 2:20 3:40; do \
		name=$(EFA_SYSFS)/class/infiniband/efa_$${card%:*}; pci=$(EFA_SYSFS)/devices/0000:$${card#*:}:00.0; \
		mkdir -p $$name $$pci && ln -sfn $$pci $$name/device && ln -sfn ../../drivers/efa $$pci/driver || exit; \
	done
	echo 6 >$@

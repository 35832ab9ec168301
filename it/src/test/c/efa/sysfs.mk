# What the provider reads about each card. The order of the PCI addresses is not that of the names, as on real hosts.
$(EFA_SYSFS)/class/infiniband_verbs/abi_version: efa/sysfs.mk
	mkdir -p $(@D) $(EFA_SYSFS)/drivers/efa
	for card in 0:10 1:30 2:20 3:40; do \
		name=$(EFA_SYSFS)/class/infiniband/efa_$${card%:*}; pci=$(EFA_SYSFS)/devices/0000:$${card#*:}:00.0; \
		mkdir -p $$name $$pci && ln -sfn $$pci $$name/device && ln -sfn ../../drivers/efa $$pci/driver || exit; \
	done
	echo 6 >$@

# A host like AWS's p5, for SYSFS_PATH. Switch N has GPU N and the cards efa_4N to efa_4N+3, and the first four switches
# are on NUMA node 0. That node has the even CPUs, so that any machine with two has one on each node.
EFA_P5 := $(OUT)/efa/p5
DOUBLES += $(EFA_P5)/class/infiniband_verbs/abi_version

$(EFA_P5)/class/infiniband_verbs/abi_version: efa/sysfs.mk
	rm -rf $(EFA_P5)
	mkdir -p $(@D) $(EFA_P5)/drivers/efa $(EFA_P5)/bus/pci/devices $(EFA_P5)/devices/system/node/node0 \
		$(EFA_P5)/devices/system/node/node1
	for node in 0 1; do seq -s, $$node 2 1023 >$(EFA_P5)/devices/system/node/node$$node/cpulist; done
	set -e; for switch in 0 1 2 3 4 5 6 7; do for port in 0 1 2 3 4; do \
		bus=0000:$$(printf %x $$((switch + 4))); address=$$bus$$((port + 3)):00.0; \
		pci=$(EFA_P5)/devices/pci$${bus}0/$${bus}0:00.0/$${bus}1:00.0/$${bus}2:01.$$port/$$address; \
		mkdir -p $$pci; echo $$((switch / 4)) >$$pci/numa_node; ln -s $$pci $(EFA_P5)/bus/pci/devices/$$address; \
		if [ $$port -lt 4 ]; then \
			name=$(EFA_P5)/class/infiniband/efa_$$((4 * switch + port)); \
			mkdir -p $$name; ln -s $$pci $$name/device; ln -s $(EFA_P5)/drivers/efa $$pci/driver; \
		fi; \
	done; done
	echo 6 >$@

package io.jmpi.ofi.provider;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.ofi.provider.Topology.Nearest;
import io.jmpi.sys.Cpus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which NICs are nearest, in trees that are laid out as Linux's sysfs is. */
class TopologyTest {
    private static final String GPU = "0000:af:00.0";

    @TempDir
    Path root;

    private Sysfs sysfs;

    @BeforeEach
    void makeHost() throws IOException {
        sysfs = new Sysfs(root);
        node(0, "0-3");
        node(1, "4-7");
        node(2, ""); // only memory
        nic("switch", "pci0000:a0/0000:a0:00.0/0000:a1:00.0/0000:a2:01.0/0000:a3:00.0", 1);
        nic("bridge", "pci0000:a0/0000:a0:1b.0", 1);
        nic("node", "pci0000:b0/0000:b0:1b.0", 1);
        nic("far", "pci0000:10/0000:10:1b.0", 0);
        device("pci0000:a0/0000:a0:00.0/0000:a1:00.0/0000:a2:02.0/" + GPU, 1);
    }

    @Test
    void aGpuTakesItsSwitchThenItsHostBridgeThenItsNumaNodeThenItsCores() {
        assertThat(nearest(GPU, "0", "far", "node", "bridge", "switch"))
                .isEqualTo(new Nearest(List.of("switch"), "under the same PCI bridge, 0000:a1:00.0"));
        assertThat(nearest(GPU, "0", "far", "node", "bridge"))
                .isEqualTo(new Nearest(List.of("bridge"), "under the same PCI host bridge, pci0000:a0"));
        assertThat(nearest(GPU, "0", "far", "node"))
                .isEqualTo(new Nearest(List.of("node"), "on the same NUMA node, 1"));
        assertThat(nearest(GPU, "0", "far")).isEqualTo(new Nearest(List.of("far"), "on NUMA node 0"));
    }

    @Test
    void anAddressMayBeInCapitals() {
        assertThat(nearest("0000:AF:00.0", "0", "far", "switch").nics()).containsExactly("switch");
    }

    @Test
    void withoutAKnownGpuTheCoresDecide() {
        assertThat(nearest(null, "5", "far", "node", "bridge").nics()).containsExactly("node", "bridge");
        assertThat(nearest("0000:ff:00.0", "1", "far", "node").nics()).containsExactly("far");
        assertThat(nearest(null, "3-4", "far", "node"))
                .isEqualTo(new Nearest(List.of("far", "node"), "on NUMA nodes 0, 1"));
    }

    @Test
    void allAreNearestIfNoneIsNearOrTheTreeIsHidden() {
        assertThat(nearest(null, "0", "node", "bridge").nics()).containsExactly("node", "bridge");
        sysfs = new Sysfs(root.resolve("absent"));
        assertThat(nearest(GPU, "0", "far", "switch").nics()).containsExactly("far", "switch");
        assertThat(sysfs.efaNics()).isEmpty();
    }

    /** A virtual machine may show one bus, and tell only by the NUMA nodes what is near. */
    @Test
    void onAFlatBusTheNumaNodeDecides() throws IOException {
        nic("first", "platform/pci0000:00/0000:00:05.0", 0);
        nic("second", "platform/pci0000:00/0000:00:06.0", 1);
        nic("unknown", "platform/pci0000:00/0000:00:07.0", -1);
        device("platform/pci0000:00/0000:00:1e.0", 1);

        assertThat(nearest("0000:00:1e.0", "0", "first", "second", "unknown").nics())
                .containsExactly("second");
    }

    @Test
    void onlyTheDevicesOfTheEfaDriverAreListed() throws IOException {
        Path other = device("pci0000:10/0000:10:1c.0", 0);
        link(root.resolve("class/infiniband/mlx5_0/device"), other);
        link(other.resolve("driver"), root.resolve("bus/pci/drivers/mlx5_core"));

        assertThat(sysfs.efaNics()).containsExactly("bridge", "far", "node", "switch");
    }

    private Nearest nearest(String gpu, String cpus, String... nics) {
        return sysfs.topology(List.of(nics)).nearest(sysfs.device(gpu), Cpus.parse(cpus));
    }

    private void node(int number, String cpus) throws IOException {
        Path folder = Files.createDirectories(root.resolve("devices/system/node/node" + number));
        Files.writeString(folder.resolve("cpulist"), cpus + "\n");
    }

    private void nic(String name, String path, int node) throws IOException {
        Path device = device(path, node);
        link(root.resolve("class/infiniband", name, "device"), device);
        link(device.resolve("driver"), root.resolve("bus/pci/drivers/efa"));
    }

    private Path device(String path, int node) throws IOException {
        Path device = Files.createDirectories(root.resolve("devices", path));
        Files.writeString(device.resolve("numa_node"), node + "\n");
        link(root.resolve("bus/pci/devices").resolve(device.getFileName()), device);
        return device;
    }

    private static void link(Path link, Path target) throws IOException {
        Files.createDirectories(link.getParent());
        Files.createSymbolicLink(link, link.getParent().relativize(target));
    }
}

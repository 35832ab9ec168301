package io.jmpi.it.device.flags;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.it.Libfabrics;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The other tests here rely on the front to notice misuse. This shows that it does. */
class FrontTest {
    @Test
    void noticesEachMisuse() throws Exception {
        Front front = Front.of(Libfabrics.all().getLast().library());
        ProcessBuilder builder =
                new ProcessBuilder(Front.BUILT.resolve("misuse").toString()).redirectErrorStream(true);
        builder.environment().put("LD_LIBRARY_PATH", front.library().getParent().toString());
        Process misuse = builder.start();

        assertThat(misuse.inputReader().lines())
                .containsExactly(
                        "right flags: allowed",
                        "unified: FI_HMEM_DEVICE_ONLY on memory that the CPU can reach",
                        "no iface: device memory registered as FI_HMEM_SYSTEM",
                        "wrong iface: an iface that is not the memory's",
                        "wrong device: a device that is not the memory's",
                        "too long: a registration beyond the end of its allocation",
                        "right dmabuf: allowed",
                        "wrong base: a base_addr that is not where the dmabuf starts",
                        "wrong dmabuf: a dmabuf of other memory",
                        "closed dmabuf: a dmabuf whose descriptor is not open",
                        "unregistered: a send of device memory without a descriptor",
                        "injected: an injected send of device memory",
                        "overrun: a send beyond its registration",
                        "closed in use: a registration closed while an operation uses it",
                        "stale: a send with a stale registration, whose memory has been freed",
                        "closed: a send with the descriptor of no open registration of its domain",
                        "sound inject: before",
                        "faulty inject: after",
                        "faulty inject without a descriptor: before");
        assertThat(misuse.waitFor()).isZero();
    }

    @ParameterizedTest
    @MethodSource("io.jmpi.it.Libfabrics#all")
    void carriesHostTraffic(Libfabrics.Installed installed) {
        Front front = Front.of(installed.library());
        front.reset();
        for (String provider : List.of("tcp", "shm")) {
            Mpi.builder()
                    .set("transport", "ofi")
                    .set("provider", provider)
                    .set("libfabric", front.library().toString())
                    .runThreads(2, mpi -> {
                        int[] values = new int[300_000];
                        Arrays.fill(values, mpi.world().rank() + 1);
                        mpi.world().broadcast(MpiBuffer.of(values), 1);
                        assertThat(Arrays.stream(values).distinct()).containsExactly(2);
                    });
        }
        assertThat(front.journal().violations()).isEmpty();
    }
}

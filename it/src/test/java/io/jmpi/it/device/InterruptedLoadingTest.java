package io.jmpi.it.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Device;
import io.jmpi.MemoryKind;
import io.jmpi.MpiBuffer;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Libfabrics;
import io.jmpi.ofi.Endpoint;
import io.jmpi.ofi.Libfabric;
import io.jmpi.ofi.provider.EndpointConfig;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A library is loaded once for the whole process, so an interrupt of the thread that loads it must do no harm. */
class InterruptedLoadingTest {
    @Test
    void anInterruptedThreadLoadsDriversAndOpensEndpointsAndStaysInterrupted() {
        String library = Libfabrics.all().getLast().library().toString();

        assertThat(Jmpirun.java()
                        .program(InterruptedLoadingTest.class, library)
                        .run()
                        .assertSuccess()
                        .lines())
                .containsExactly("tcp", "shm", "interrupted true");
    }

    public static void main(String[] args) {
        Thread.currentThread().interrupt();
        assertThat(MpiBuffer.of(ByteBuffer.allocateDirect(8)).kind()).isEqualTo(MemoryKind.HOST);
        assertThat(Device.all()).isNotEmpty();
        for (String provider : List.of("tcp", "shm")) {
            try (Endpoint endpoint = Libfabric.load(args[0]).open(new EndpointConfig(provider, true, 1))) {
                System.out.println(endpoint.provider());
            }
        }
        System.out.println("interrupted " + Thread.interrupted());
    }
}

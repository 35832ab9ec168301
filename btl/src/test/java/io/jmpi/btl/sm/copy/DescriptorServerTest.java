package io.jmpi.btl.sm.copy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.sys.Linux;
import io.jmpi.sys.SystemException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class DescriptorServerTest {
    private final AtomicInteger requests = new AtomicInteger();

    @Test
    void aCallerGetsTheFileOfThePartThatItNames() {
        try (DescriptorServer server = new DescriptorServer("server", this::open)) {
            DescriptorServer.Answer answer = DescriptorServer.ask(server.address(), 7, 100);

            assertThat(answer.length()).isEqualTo(107);
            assertThat(Linux.size(answer.descriptor())).isEqualTo(107);
            Linux.close(answer.descriptor());
        }
    }

    @Test
    void aMissingPartOrAFailedSourceFailsOnlyThatRequest() {
        try (DescriptorServer server = new DescriptorServer("server", this::open)) {
            for (long object : new long[] {0, -1}) {
                assertThatThrownBy(() -> DescriptorServer.ask(server.address(), object, 0))
                        .isInstanceOf(SystemException.class);
            }
            Linux.close(DescriptorServer.ask(server.address(), 1, 0).descriptor());
            assertThat(requests).hasValue(3);
        }
    }

    @Test
    void aWrongTokenNeverReachesTheSource() {
        try (DescriptorServer server = new DescriptorServer("server", this::open)) {
            byte[] address = server.address();
            address[address.length - 1]++;

            assertThatThrownBy(() -> DescriptorServer.ask(address, 7, 0)).isInstanceOf(SystemException.class);
            assertThat(requests).hasValue(0);
        }
    }

    @Test
    void aClosedServerAnswersNobody() {
        DescriptorServer server = new DescriptorServer("server", this::open);
        server.close();

        assertThatThrownBy(() -> DescriptorServer.ask(server.address(), 7, 0)).isInstanceOf(SystemException.class);
        assertThat(requests).hasValue(0);
    }

    private DescriptorServer.@Nullable Answer open(long object, long offset) {
        requests.incrementAndGet();
        if (object < 0) {
            throw new IllegalStateException("the driver has refused");
        }
        if (object == 0) {
            return null;
        }
        int file = Linux.createMemoryFile("part");
        Linux.resize(file, object + offset);
        return new DescriptorServer.Answer(file, object + offset);
    }
}

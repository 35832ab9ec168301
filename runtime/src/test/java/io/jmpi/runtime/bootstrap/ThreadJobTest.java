package io.jmpi.runtime.bootstrap;

import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.jmpi.runtime.bootstrap.client.Membership;
import java.util.List;
import org.junit.jupiter.api.Test;

class ThreadJobTest extends MembershipContract {
    @Override
    List<Membership> open(int size) {
        return Memberships.forThreads(size);
    }

    @Test
    void aJobNeedsARank() {
        assertThatIllegalArgumentException().isThrownBy(() -> open(0)).withMessageContaining("not 0");
    }
}

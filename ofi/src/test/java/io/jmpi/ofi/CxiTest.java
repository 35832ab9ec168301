package io.jmpi.ofi;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.accelerator.MemoryLocation;
import io.jmpi.ofi.abi.SignalAndEnvGuard;
import io.jmpi.ofi.mr.RegistrationMethod;
import io.jmpi.ofi.mr.RegistrationPolicy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What jmpi decides for HPE's Slingshot. No packaged libfabric has its provider, so only the decisions are tested. */
class CxiTest {
    @Test
    void itGetsNoDmabufUntilItCanReadOne() {
        assertThat(policy("cxi", "2.4", false).objection(RegistrationMethod.DMABUF, MemoryLocation.HOST, true))
                .contains("before libfabric 2.5");
        assertThat(policy("cxi", "2.5", true).objection(RegistrationMethod.DMABUF, MemoryLocation.HOST, true))
                .isNull();
        assertThat(policy("verbs", "2.4", false).objection(RegistrationMethod.DMABUF, MemoryLocation.HOST, true))
                .isNull();
    }

    @Test
    void onlyAHostWithSuchANicGetsTheRegistrationCache(@TempDir Path devices) throws IOException {
        assertThat(SignalAndEnvGuard.defaultVariables(devices)).containsEntry("FI_MR_CACHE_MONITOR", "disabled");

        Files.createFile(devices.resolve("cxi2"));

        assertThat(SignalAndEnvGuard.defaultVariables(devices)).containsEntry("FI_MR_CACHE_MONITOR", "userfaultfd");
    }

    private static RegistrationPolicy policy(String provider, String version, boolean cxiHasDmabuf) {
        return new RegistrationPolicy(new RegistrationPolicy.Traits(
                provider,
                version,
                Path.of("libfabric.so.1"),
                true,
                true,
                true,
                false,
                true,
                cxiHasDmabuf,
                Set.of(),
                false));
    }
}

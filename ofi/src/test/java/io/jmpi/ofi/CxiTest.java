package io.jmpi.ofi;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.accelerator.Location;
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
        assertThat(policy("cxi", "2.4", false).objection(Route.DMABUF, Location.HOST, true))
                .contains("before libfabric 2.5");
        assertThat(policy("cxi", "2.5", true).objection(Route.DMABUF, Location.HOST, true))
                .isNull();
        assertThat(policy("verbs", "2.4", false).objection(Route.DMABUF, Location.HOST, true))
                .isNull();
    }

    @Test
    void onlyAHostWithSuchACardGetsTheRegistrationCache(@TempDir Path devices) throws IOException {
        assertThat(ProcessState.defaultVariables(devices)).containsEntry("FI_MR_CACHE_MONITOR", "disabled");

        Files.createFile(devices.resolve("cxi2"));

        assertThat(ProcessState.defaultVariables(devices)).containsEntry("FI_MR_CACHE_MONITOR", "userfaultfd");
    }

    private static RoutePolicy policy(String provider, String version, boolean cxiHasDmabuf) {
        return new RoutePolicy(
                new RoutePolicy.Traits(provider, version, true, true, false, true, cxiHasDmabuf, Set.of(), false));
    }
}

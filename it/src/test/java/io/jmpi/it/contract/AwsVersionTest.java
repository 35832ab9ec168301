package io.jmpi.it.contract;

import io.jmpi.it.Libfabrics;
import io.jmpi.it.efa.SimulatedEfa;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;

/** A sample of the contract on the version of libfabric that AWS ships, over simulated NICs with RDMA. */
@DisabledIfSystemProperty(named = "jmpi.test.full", matches = "true", disabledReason = "--full runs the whole contract")
class AwsVersionTest {
    private final Network network =
            Network.of(new SimulatedEfa(Libfabrics.ofAws().version(), true));

    @BeforeAll
    static void loadTheNewestFirst() {
        Libfabrics.all();
    }

    @Test
    void payloadsOfEverySizeAndKindArrive() {
        PayloadTest payloads = new PayloadTest(network);
        payloads.blockingCallsCarryEverySizeBetweenEveryKind();
        payloads.manyLargeMessagesCrossAtOnce();
        payloads.aLongMessageIsTruncatedAndTheNextArrives();
    }

    @Test
    void windowsTakePutsGetsAndUpdates() {
        new WindowTest(network).putsAndGetsCarryEverySizeBetweenEveryKind();
        new WindowAtomicsTest(network).concurrentUpdatesLoseNothing();
    }

    @Test
    void theSurvivorsOfAKilledPeerGoOn() {
        new KilledPeerTest().theSurvivorsAreToldAndGoOn(network);
    }
}

package io.jmpi.runtime.bootstrap.client;

import io.jmpi.runtime.diagnosis.HangReport;
import java.util.concurrent.CompletableFuture;

/** Forwards to {@link HangReport}, until its last users have moved over. */
public final class HangReports {
    private HangReports() {}

    public static String awaitBriefly(CompletableFuture<String> report) {
        return HangReport.awaitBriefly(report);
    }

    public static String await(CompletableFuture<String> report) {
        return HangReport.await(report);
    }
}

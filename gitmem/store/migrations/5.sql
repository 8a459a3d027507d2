-- Earlier versions took programs' words for the user's. All is read and distilled again.
UPDATE exchanges SET pending = 1;
UPDATE transcripts SET stamp = '', cursor = '', skipped = 0, exchanges = 0
    WHERE (cursor != '' OR harness = 'entire') AND NOT deferred;

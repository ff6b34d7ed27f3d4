CREATE TABLE `message` (
          `id` text PRIMARY KEY,
          `session_id` text NOT NULL,
          `time_created` integer NOT NULL,
          `time_updated` integer NOT NULL,
          `data` text NOT NULL,
          CONSTRAINT `fk_message_session_id_session_id_fk` FOREIGN KEY (`session_id`) REFERENCES `session`(`id`) ON DELETE CASCADE
        );
INSERT INTO "message" VALUES('msg_2c4df24b3001iuGmdugPCLcWKQ','ses_d3b20db9effe5EVIKCkPzeeoVb',1798599287987,1798599289694,'{"role":"user","time":{"created":1798599287987},"agent":"build","model":{"providerID":"anthropic","modelID":"mock"},"summary":{"diffs":[]}}');
INSERT INTO "message" VALUES('msg_2c4df2af7001unqHq4fiU3nfAo','ses_d3b20db9effe5EVIKCkPzeeoVb',1798599289591,1798599290323,'{"parentID":"msg_2c4df24b3001iuGmdugPCLcWKQ","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/dev/resumed","root":"/"},"cost":0,"tokens":{"total":15,"input":10,"output":5,"reasoning":0,"cache":{"write":0,"read":0}},"modelID":"mock","providerID":"anthropic","time":{"created":1798599289591,"completed":1798599290321},"finish":"stop"}');
INSERT INTO "message" VALUES('msg_2c4df35f30011L80Gd1qRcU7t7','ses_d3b20db9effe5EVIKCkPzeeoVb',1798599292403,1798599294120,'{"role":"user","time":{"created":1798599292403},"agent":"build","model":{"providerID":"anthropic","modelID":"mock"},"summary":{"diffs":[]}}');
INSERT INTO "message" VALUES('msg_2c4df3c39001rSa5nELT7m9wMF','ses_d3b20db9effe5EVIKCkPzeeoVb',1798599294009,1798599295168,'{"parentID":"msg_2c4df35f30011L80Gd1qRcU7t7","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/dev/resumed","root":"/"},"cost":0,"tokens":{"total":15,"input":10,"output":5,"reasoning":0,"cache":{"write":0,"read":0}},"modelID":"mock","providerID":"anthropic","time":{"created":1798599294009,"completed":1798599295166},"finish":"stop"}');
INSERT INTO "message" VALUES('msg_2c4df4c88001XVH8g7p2yELICP','ses_d3b20db9effe5EVIKCkPzeeoVb',1798599298184,1798599300526,'{"role":"user","time":{"created":1798599298184},"agent":"build","model":{"providerID":"anthropic","modelID":"mock"},"summary":{"diffs":[]}}');
INSERT INTO "message" VALUES('msg_2c4df5552001DjZ5R2B4vXXGHT','ses_d3b20db9effe5EVIKCkPzeeoVb',1798599300434,1798599301398,'{"parentID":"msg_2c4df4c88001XVH8g7p2yELICP","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/dev/resumed","root":"/"},"cost":0,"tokens":{"total":15,"input":10,"output":5,"reasoning":0,"cache":{"write":0,"read":0}},"modelID":"mock","providerID":"anthropic","time":{"created":1798599300434,"completed":1798599301396},"finish":"stop"}');
INSERT INTO "message" VALUES('msg_2c4df656e001ZeoSaNTaUA4O6n','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599287987,1798599304563,'{"role":"user","time":{"created":1798599287987},"agent":"build","model":{"providerID":"anthropic","modelID":"mock"},"summary":{"diffs":[]}}');
INSERT INTO "message" VALUES('msg_2c4df6581001fNQCoqmkj7s2Ai','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599289591,1798599304583,'{"parentID":"msg_2c4df656e001ZeoSaNTaUA4O6n","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/dev/resumed","root":"/"},"cost":0,"tokens":{"total":15,"input":10,"output":5,"reasoning":0,"cache":{"write":0,"read":0}},"modelID":"mock","providerID":"anthropic","time":{"created":1798599289591,"completed":1798599290321},"finish":"stop"}');
INSERT INTO "message" VALUES('msg_2c4df65dc001E7lqncTdXSEqFw','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599292403,1798599304671,'{"role":"user","time":{"created":1798599292403},"agent":"build","model":{"providerID":"anthropic","modelID":"mock"},"summary":{"diffs":[]}}');
INSERT INTO "message" VALUES('msg_2c4df65e50018sWHDd0ljSZ0tp','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599294009,1798599304679,'{"parentID":"msg_2c4df65dc001E7lqncTdXSEqFw","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/dev/resumed","root":"/"},"cost":0,"tokens":{"total":15,"input":10,"output":5,"reasoning":0,"cache":{"write":0,"read":0}},"modelID":"mock","providerID":"anthropic","time":{"created":1798599294009,"completed":1798599295166},"finish":"stop"}');
INSERT INTO "message" VALUES('msg_2c4df66060013Iht15bffweoTj','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599298184,1798599304712,'{"role":"user","time":{"created":1798599298184},"agent":"build","model":{"providerID":"anthropic","modelID":"mock"},"summary":{"diffs":[]}}');
INSERT INTO "message" VALUES('msg_2c4df661300112GIwanBezUKxU','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599300434,1798599304724,'{"parentID":"msg_2c4df66060013Iht15bffweoTj","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/dev/resumed","root":"/"},"cost":0,"tokens":{"total":15,"input":10,"output":5,"reasoning":0,"cache":{"write":0,"read":0}},"modelID":"mock","providerID":"anthropic","time":{"created":1798599300434,"completed":1798599301396},"finish":"stop"}');
INSERT INTO "message" VALUES('msg_2c4df668d001zwu5csM1qjRM5c','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599304845,1798599306984,'{"role":"user","time":{"created":1798599304845},"agent":"build","model":{"providerID":"anthropic","modelID":"mock"},"summary":{"diffs":[]}}');
INSERT INTO "message" VALUES('msg_2c4df6e9e0011a7jYCGloOUN0J','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599306910,1798599308062,'{"parentID":"msg_2c4df668d001zwu5csM1qjRM5c","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/dev/resumed","root":"/"},"cost":0,"tokens":{"total":15,"input":10,"output":5,"reasoning":0,"cache":{"write":0,"read":0}},"modelID":"mock","providerID":"anthropic","time":{"created":1798599306910,"completed":1798599308060},"finish":"stop"}');
INSERT INTO "message" VALUES('msg_2c4df7cf6001QH8fUJQFCe5Z7B','ses_d3b20837fffeyVEDZedHo2x2C3',1798599310582,1798599313058,'{"role":"user","time":{"created":1798599310582},"agent":"build","model":{"providerID":"anthropic","modelID":"mock"},"summary":{"diffs":[]}}');
INSERT INTO "message" VALUES('msg_2c4df83220013ZBv35tE3N1EBS','ses_d3b20837fffeyVEDZedHo2x2C3',1798599312162,1798599313035,'{"parentID":"msg_2c4df7cf6001QH8fUJQFCe5Z7B","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/dev/failed-tool","root":"/"},"cost":0,"tokens":{"total":15,"input":10,"output":5,"reasoning":0,"cache":{"write":0,"read":0}},"modelID":"mock","providerID":"anthropic","time":{"created":1798599312162,"completed":1798599313034},"finish":"tool-calls"}');
INSERT INTO "message" VALUES('msg_2c4df868e001sy9QLkjaPfilsW','ses_d3b20837fffeyVEDZedHo2x2C3',1798599313039,1798599313122,'{"parentID":"msg_2c4df7cf6001QH8fUJQFCe5Z7B","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/home/dev/failed-tool","root":"/"},"cost":0,"tokens":{"total":15,"input":10,"output":5,"reasoning":0,"cache":{"write":0,"read":0}},"modelID":"mock","providerID":"anthropic","time":{"created":1798599313039,"completed":1798599313122},"finish":"stop"}');
CREATE TABLE `part` (
          `id` text PRIMARY KEY,
          `message_id` text NOT NULL,
          `session_id` text NOT NULL,
          `time_created` integer NOT NULL,
          `time_updated` integer NOT NULL,
          `data` text NOT NULL,
          CONSTRAINT `fk_part_message_id_message_id_fk` FOREIGN KEY (`message_id`) REFERENCES `message`(`id`) ON DELETE CASCADE
        );
INSERT INTO "part" VALUES('prt_2c4df24be0014py0tMEInUbLwT','msg_2c4df24b3001iuGmdugPCLcWKQ','ses_d3b20db9effe5EVIKCkPzeeoVb',1798599288005,1798599288008,'{"type":"text","text":"Fix the login bug."}');
INSERT INTO "part" VALUES('prt_2c4df2db00018J5iwqxgxWoCLs','msg_2c4df2af7001unqHq4fiU3nfAo','ses_d3b20db9effe5EVIKCkPzeeoVb',1798599290288,1798599290292,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2c4df2db60010w63RKTst8MFY4','msg_2c4df2af7001unqHq4fiU3nfAo','ses_d3b20db9effe5EVIKCkPzeeoVb',1798599290295,1798599290306,'{"type":"text","text":"I have fixed it.","time":{"start":1798599290294,"end":1798599290304}}');
INSERT INTO "part" VALUES('prt_2c4df2dc700181xBIMT9E5q9Hc','msg_2c4df2af7001unqHq4fiU3nfAo','ses_d3b20db9effe5EVIKCkPzeeoVb',1798599290311,1798599290313,'{"reason":"stop","type":"step-finish","tokens":{"total":15,"input":10,"output":5,"reasoning":0,"cache":{"write":0,"read":0}},"cost":0}');
INSERT INTO "part" VALUES('prt_2c4df35f8001gEwAHzkHa2lVOA','msg_2c4df35f30011L80Gd1qRcU7t7','ses_d3b20db9effe5EVIKCkPzeeoVb',1798599292430,1798599292434,'{"type":"text","text":"Still broken."}');
INSERT INTO "part" VALUES('prt_2c4df409b001rOha6ucFt5CGnM','msg_2c4df3c39001rSa5nELT7m9wMF','ses_d3b20db9effe5EVIKCkPzeeoVb',1798599295132,1798599295135,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2c4df40a10012dsRCtcAL6c1CD','msg_2c4df3c39001rSa5nELT7m9wMF','ses_d3b20db9effe5EVIKCkPzeeoVb',1798599295138,1798599295146,'{"type":"text","text":"I have fixed it.","time":{"start":1798599295137,"end":1798599295144}}');
INSERT INTO "part" VALUES('prt_2c4df40b20019nZPBJD8rbL74o','msg_2c4df3c39001rSa5nELT7m9wMF','ses_d3b20db9effe5EVIKCkPzeeoVb',1798599295154,1798599295157,'{"reason":"stop","type":"step-finish","tokens":{"total":15,"input":10,"output":5,"reasoning":0,"cache":{"write":0,"read":0}},"cost":0}');
INSERT INTO "part" VALUES('prt_2c4df4c8d001KOBY225EpuU483','msg_2c4df4c88001XVH8g7p2yELICP','ses_d3b20db9effe5EVIKCkPzeeoVb',1798599298208,1798599298212,'{"type":"text","text":"Still broken."}');
INSERT INTO "part" VALUES('prt_2c4df58eb001AEfP0DtCR1FKfP','msg_2c4df5552001DjZ5R2B4vXXGHT','ses_d3b20db9effe5EVIKCkPzeeoVb',1798599301356,1798599301361,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2c4df58f4001lDG4FGs0tCOybS','msg_2c4df5552001DjZ5R2B4vXXGHT','ses_d3b20db9effe5EVIKCkPzeeoVb',1798599301364,1798599301373,'{"type":"text","text":"I have fixed it.","time":{"start":1798599301364,"end":1798599301371}}');
INSERT INTO "part" VALUES('prt_2c4df5906001NeuEUy18vE8pf5','msg_2c4df5552001DjZ5R2B4vXXGHT','ses_d3b20db9effe5EVIKCkPzeeoVb',1798599301383,1798599301385,'{"reason":"stop","type":"step-finish","tokens":{"total":15,"input":10,"output":5,"reasoning":0,"cache":{"write":0,"read":0}},"cost":0}');
INSERT INTO "part" VALUES('prt_2c4df6576001wwySapFNNZvCdH','msg_2c4df656e001ZeoSaNTaUA4O6n','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599304566,1798599304572,'{"type":"text","text":"Fix the login bug."}');
INSERT INTO "part" VALUES('prt_2c4df658a001zWodkCIL96NOMW','msg_2c4df6581001fNQCoqmkj7s2Ai','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599304586,1798599304588,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2c4df65960015M4evGiqf2YGlB','msg_2c4df6581001fNQCoqmkj7s2Ai','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599304598,1798599304605,'{"type":"text","text":"I have fixed it.","time":{"start":1798599290294,"end":1798599290304}}');
INSERT INTO "part" VALUES('prt_2c4df659f001788baIZn59Xr2d','msg_2c4df6581001fNQCoqmkj7s2Ai','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599304608,1798599304615,'{"reason":"stop","type":"step-finish","tokens":{"total":15,"input":10,"output":5,"reasoning":0,"cache":{"write":0,"read":0}},"cost":0}');
INSERT INTO "part" VALUES('prt_2c4df65e0001L0bzAU8V6zfv4J','msg_2c4df65dc001E7lqncTdXSEqFw','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599304672,1798599304676,'{"type":"text","text":"Still broken."}');
INSERT INTO "part" VALUES('prt_2c4df65e9001l26jBnwUF141xg','msg_2c4df65e50018sWHDd0ljSZ0tp','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599304681,1798599304687,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2c4df65f0001Qk2oIwvdMGucMA','msg_2c4df65e50018sWHDd0ljSZ0tp','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599304689,1798599304691,'{"type":"text","text":"I have fixed it.","time":{"start":1798599295137,"end":1798599295144}}');
INSERT INTO "part" VALUES('prt_2c4df65f4001P7j7UOi16yfZZk','msg_2c4df65e50018sWHDd0ljSZ0tp','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599304692,1798599304708,'{"reason":"stop","type":"step-finish","tokens":{"total":15,"input":10,"output":5,"reasoning":0,"cache":{"write":0,"read":0}},"cost":0}');
INSERT INTO "part" VALUES('prt_2c4df660b001jddWEvQEkiTY1w','msg_2c4df66060013Iht15bffweoTj','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599304715,1798599304719,'{"type":"text","text":"Still broken."}');
INSERT INTO "part" VALUES('prt_2c4df661b001vEvwyfmh3oyJ5k','msg_2c4df661300112GIwanBezUKxU','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599304731,1798599304736,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2c4df66230014cdnElYi1jot7t','msg_2c4df661300112GIwanBezUKxU','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599304739,1798599304743,'{"type":"text","text":"I have fixed it.","time":{"start":1798599301364,"end":1798599301371}}');
INSERT INTO "part" VALUES('prt_2c4df6629001cjdUE8c4pX2lfX','msg_2c4df661300112GIwanBezUKxU','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599304745,1798599304749,'{"reason":"stop","type":"step-finish","tokens":{"total":15,"input":10,"output":5,"reasoning":0,"cache":{"write":0,"read":0}},"cost":0}');
INSERT INTO "part" VALUES('prt_2c4df669e001ao05VrmyRb98nP','msg_2c4df668d001zwu5csM1qjRM5c','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599304875,1798599304882,'{"type":"text","text":"Try the session cookie instead."}');
INSERT INTO "part" VALUES('prt_2c4df72e3001LCQYgUqIlUorM5','msg_2c4df6e9e0011a7jYCGloOUN0J','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599308003,1798599308006,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2c4df72e9001TEInPGIXdf0Jy5','msg_2c4df6e9e0011a7jYCGloOUN0J','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599308010,1798599308021,'{"type":"text","text":"I have fixed it.","time":{"start":1798599308009,"end":1798599308019}}');
INSERT INTO "part" VALUES('prt_2c4df730d00128FXr29eMKZfiE','msg_2c4df6e9e0011a7jYCGloOUN0J','ses_d3b209aa9ffeUgPe5nPStrv9iQ',1798599308046,1798599308047,'{"reason":"stop","type":"step-finish","tokens":{"total":15,"input":10,"output":5,"reasoning":0,"cache":{"write":0,"read":0}},"cost":0}');
INSERT INTO "part" VALUES('prt_2c4df7d01001DlaqoqjqTDqJAt','msg_2c4df7cf6001QH8fUJQFCe5Z7B','ses_d3b20837fffeyVEDZedHo2x2C3',1798599310603,1798599310608,'{"type":"text","text":"Run the tests.\nCALL bash {\"command\": \"echo 2 tests failed; exit 1\", \"description\": \"Run\"}"}');
INSERT INTO "part" VALUES('prt_2c4df8527001sONT6kOkvaHSYd','msg_2c4df83220013ZBv35tE3N1EBS','ses_d3b20837fffeyVEDZedHo2x2C3',1798599312679,1798599312687,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2c4df8548001wjLR8NVDIzhMXZ','msg_2c4df83220013ZBv35tE3N1EBS','ses_d3b20837fffeyVEDZedHo2x2C3',1798599312712,1798599313023,'{"type":"tool","tool":"bash","callID":"toolu_619cfe1a28934357b00d558d2b7fc760","state":{"status":"completed","input":{"command":"echo 2 tests failed; exit 1","description":"Run"},"output":"2 tests failed\n","metadata":{"output":"2 tests failed\n","exit":1,"truncated":false},"title":"echo 2 tests failed; exit 1","time":{"start":1798599312723,"end":1798599313022}}}');
INSERT INTO "part" VALUES('prt_2c4df86830019FUgGe18BpfT1U','msg_2c4df83220013ZBv35tE3N1EBS','ses_d3b20837fffeyVEDZedHo2x2C3',1798599313027,1798599313028,'{"reason":"tool-calls","type":"step-finish","tokens":{"total":15,"input":10,"output":5,"reasoning":0,"cache":{"write":0,"read":0}},"cost":0}');
INSERT INTO "part" VALUES('prt_2c4df86ca001TOLq4DhVnNoz3g','msg_2c4df868e001sy9QLkjaPfilsW','ses_d3b20837fffeyVEDZedHo2x2C3',1798599313099,1798599313100,'{"type":"step-start"}');
INSERT INTO "part" VALUES('prt_2c4df86d2001QTapfa67PCcu6e','msg_2c4df868e001sy9QLkjaPfilsW','ses_d3b20837fffeyVEDZedHo2x2C3',1798599313106,1798599313115,'{"type":"text","text":"I have fixed it.","time":{"start":1798599313106,"end":1798599313114}}');
INSERT INTO "part" VALUES('prt_2c4df86dd001R8GTsqGJkhSyyp','msg_2c4df868e001sy9QLkjaPfilsW','ses_d3b20837fffeyVEDZedHo2x2C3',1798599313117,1798599313118,'{"reason":"stop","type":"step-finish","tokens":{"total":15,"input":10,"output":5,"reasoning":0,"cache":{"write":0,"read":0}},"cost":0}');
CREATE TABLE `session` (
          `id` text PRIMARY KEY,
          `project_id` text NOT NULL,
          `workspace_id` text,
          `parent_id` text,
          `slug` text NOT NULL,
          `directory` text NOT NULL,
          `path` text,
          `title` text NOT NULL,
          `version` text NOT NULL,
          `share_url` text,
          `summary_additions` integer,
          `summary_deletions` integer,
          `summary_files` integer,
          `summary_diffs` text,
          `metadata` text,
          `cost` real DEFAULT 0 NOT NULL,
          `tokens_input` integer DEFAULT 0 NOT NULL,
          `tokens_output` integer DEFAULT 0 NOT NULL,
          `tokens_reasoning` integer DEFAULT 0 NOT NULL,
          `tokens_cache_read` integer DEFAULT 0 NOT NULL,
          `tokens_cache_write` integer DEFAULT 0 NOT NULL,
          `revert` text,
          `permission` text,
          `agent` text,
          `model` text,
          `time_created` integer NOT NULL,
          `time_updated` integer NOT NULL,
          `time_compacting` integer,
          `time_archived` integer,
          CONSTRAINT `fk_session_project_id_project_id_fk` FOREIGN KEY (`project_id`) REFERENCES `project`(`id`) ON DELETE CASCADE
        );
INSERT INTO "session" VALUES('ses_d3b20db9effe5EVIKCkPzeeoVb','global',NULL,NULL,'sunny-nebula','/home/dev/resumed','home/dev/resumed','I have fixed it.','1.19.5',NULL,0,0,0,NULL,NULL,0.0,30,15,0,0,0,NULL,'[{"permission":"question","pattern":"*","action":"deny"},{"permission":"plan_enter","pattern":"*","action":"deny"},{"permission":"plan_exit","pattern":"*","action":"deny"}]','build','{"id":"mock","providerID":"anthropic","variant":"default"}',1798599287905,1798599301434,NULL,NULL);
INSERT INTO "session" VALUES('ses_d3b209aa9ffeUgPe5nPStrv9iQ','global',NULL,NULL,'glowing-planet','/home/dev/resumed','home/dev/resumed','I have fixed it. (fork #1)','1.19.5',NULL,0,0,0,NULL,NULL,0.0,40,20,0,0,0,NULL,NULL,'build','{"id":"mock","providerID":"anthropic","variant":"default"}',1798599304534,1798599308127,NULL,NULL);
INSERT INTO "session" VALUES('ses_d3b20837fffeyVEDZedHo2x2C3','global',NULL,NULL,'neon-falcon','/home/dev/failed-tool','home/dev/failed-tool','I have fixed it.','1.19.5',NULL,0,0,0,NULL,NULL,0.0,20,10,0,0,0,NULL,'[{"permission":"question","pattern":"*","action":"deny"},{"permission":"plan_enter","pattern":"*","action":"deny"},{"permission":"plan_exit","pattern":"*","action":"deny"}]','build','{"id":"mock","providerID":"anthropic","variant":"default"}',1798599310464,1798599313155,NULL,NULL);

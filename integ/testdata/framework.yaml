# The shape of the CDK's provider stack once the construct has swapped its handlers.
# framework_test.go plays the three framework functions.
Parameters:
  Role: {Type: String}
Resources:
  OnEvent:
    Type: AWS::Lambda::Function
    Properties: {Handler: onEvent, Timeout: 600, Role: !Ref Role}
  IsComplete:
    Type: AWS::Lambda::Function
    Properties: {Handler: isComplete, Timeout: 60, Role: !Ref Role}
  Start:
    Type: AWS::Lambda::Function
    Properties:
      Handler: framework.onEvent
      Timeout: 900
      Environment: {Variables: {HANDLER: !GetAtt OnEvent.Arn, WAITER: !Ref Waiter}}
  Poll:
    Type: AWS::Lambda::Function
    Properties:
      Handler: framework.isComplete
      Timeout: 900
      Environment: {Variables: {HANDLER: !GetAtt IsComplete.Arn}}
  Timeout:
    Type: AWS::Lambda::Function
    Properties: {Handler: framework.onTimeout, Timeout: 900}
  Waiter:
    Type: AWS::StepFunctions::StateMachine
    Properties:
      DefinitionString: !Sub |
        {"StartAt": "poll", "States": {
          "poll": {"Type": "Task", "Resource": "${Poll.Arn}", "End": true,
            "Retry": [{"ErrorEquals": ["States.ALL"], "IntervalSeconds": 2, "MaxAttempts": 1800, "BackoffRate": 1}],
            "Catch": [{"ErrorEquals": ["States.ALL"], "Next": "timeout"}]},
          "timeout": {"Type": "Task", "Resource": "${Timeout.Arn}", "End": true}}}
